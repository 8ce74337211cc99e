"""TacTex-06 (Pardoe and Stone): the TAC supply chain game, its agents, and ten-day price prediction."""
