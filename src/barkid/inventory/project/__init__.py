"""The studio's project file. docs/project-file.md has the format."""
