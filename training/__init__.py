"""Data set loaders, recipes, training and evaluation."""
