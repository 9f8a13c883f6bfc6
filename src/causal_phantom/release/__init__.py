"""The release folder: its manifest, its atomic write, and its loader."""
