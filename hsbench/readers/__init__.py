"""Users' files: their formats, their headers, and what their columns mean."""
