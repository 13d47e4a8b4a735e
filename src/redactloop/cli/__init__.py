"""Commands and views: parse, call, show. Only this package prints."""
