"""The version of the engine and the plugin."""

VERSION = "0.2.0"
