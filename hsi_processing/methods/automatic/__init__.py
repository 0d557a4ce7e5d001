"""The one-step methods, which choose their own features and settings from the data."""
