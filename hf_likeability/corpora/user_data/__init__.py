"""Readers of users' tables and directories."""
