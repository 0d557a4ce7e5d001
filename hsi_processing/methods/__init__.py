"""The mathematics: arrays in, arrays out. Nothing here knows about files."""
