"""The version of the engine and the plugin."""

VERSION = "0.1.0"
