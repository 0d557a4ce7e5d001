"""The made-up scene that users can try every step on."""
