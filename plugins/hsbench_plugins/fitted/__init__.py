"""The transformers behind the features. They are imported late, so that listing plugins stays quick."""
