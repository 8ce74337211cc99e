"""The computer makers: TacTex and its rivals."""
