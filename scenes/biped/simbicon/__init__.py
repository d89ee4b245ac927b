"""SIMBICON (Yin, Loken and van de Panne, 2007): a state machine of target poses, balanced by foot placement."""
