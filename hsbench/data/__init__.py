"""Reading files of posts, and bringing them to the one table that the engine knows."""
