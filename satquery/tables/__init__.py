"""Files of questions: the one reader and the one writer."""
