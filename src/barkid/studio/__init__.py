"""The studio's work on a project, apart from its pages. docs/studio.md is the user's guide."""
