def evolve(view, event):
    return ()
