folder: peers
