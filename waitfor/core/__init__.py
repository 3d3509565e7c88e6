"""The wait loop. It knows no cloud and no terminal."""
