"""The earlier versions of skills, cases and settings, from git or from a folder."""
