"""The tables of kb/tables/: error codes, chips, releases and capture steps."""
