"""The table of contents of a bundle that stallwatch wrote. docs/bundle.md describes the format."""

FORMAT = "stallwatch-bundle"
VERSION = 1
NAME = "manifest.json"
