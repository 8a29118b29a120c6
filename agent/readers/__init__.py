"""Readers turn the files that people have into entries. `formats` lists them and tells them apart."""
