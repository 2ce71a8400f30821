"""The protocols of the five source papers."""
