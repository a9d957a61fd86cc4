"""Conventions that every HTTP service follows: keys, problem documents and paging."""
