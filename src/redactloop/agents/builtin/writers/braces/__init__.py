"""What the writers for JavaScript, TypeScript and Go share."""
