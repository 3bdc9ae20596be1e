"""Recipes that measure the tables of two papers on the ordinary engine."""
