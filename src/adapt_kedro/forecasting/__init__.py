"""From listings to distributions of the duration."""
