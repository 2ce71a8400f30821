"""Draws and writes results."""
