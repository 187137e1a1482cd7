"""Measuring hooks: replay on past sessions, impact on live ones, and the reports and commands of both."""
