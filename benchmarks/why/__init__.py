"""How often `why` names the true origin (`accuracy`), and how long it takes (`speed`)."""
