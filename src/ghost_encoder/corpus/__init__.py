"""Songs from their sources, cleaned and with the artist's name replaced."""
