"""The probe interface and the wait loop. Nothing here knows a cloud or a terminal."""
