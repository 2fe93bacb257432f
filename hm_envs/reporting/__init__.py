"""What any report is made of: blocks, and ways to show and save them. Nothing here knows of games.

Every string in a block is plain text. Each way of showing it does its own escaping, so callers never do.
"""
