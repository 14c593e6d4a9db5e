"""What every report is made of: markup that escapes by default, a style sheet, code listings and charts."""
