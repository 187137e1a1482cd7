; What JavaScript and TypeScript share.
(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(class_declaration name: (_) @name) @definition.class
(method_definition name: (_) @name) @definition.method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @definition.function
(variable_declarator name: (identifier) @name value: (class)) @definition.class
(pair
  key: (property_identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @definition.method
; Names are shown to a model unmasked, so a string that may be a token or hold a password is no name.
(pair
  key: (string (string_fragment) @name)
  value: [(arrow_function) (function_expression) (generator_function)]
  (#not-match? @name "[0-9][A-Za-z]+[0-9]|[A-Za-z0-9]{32}|[A-Z0-9]{20}|://")) @definition.method
(assignment_expression
  left: [(identifier) @name (member_expression property: (_) @name)]
  right: [(arrow_function) (function_expression) (generator_function)]
  (#not-eq? @name "exports")) @definition.function
(assignment_expression
  left: (member_expression property: (_) @_exports)
  right: [(arrow_function) (function_expression name: (_)? @name)]
  (#eq? @_exports "exports")) @definition.function
(assignment_expression
  left: (member_expression
    object: [(identifier) @owner (member_expression object: (identifier) @owner property: (_) @_prototype)])
  right: [(arrow_function) (function_expression) (generator_function)]
  (#eq? @_prototype "prototype")
  (#not-match? @owner "^(module|exports)$"))
(export_statement value: [(arrow_function) (function_expression) (generator_function)] @definition.function)
(export_statement value: (class) @definition.class)
(export_statement value: [(object) (call_expression)] @definition.variable)
(program (lexical_declaration (variable_declarator name: (identifier) @name) @definition.variable))
(program (variable_declaration (variable_declarator name: (identifier) @name) @definition.variable))
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @definition.variable))

(call_expression function: [(identifier) @call (member_expression property: (_) @call)])
(new_expression constructor: [(identifier) @call (member_expression property: (_) @call)])
[(identifier) (property_identifier) (shorthand_property_identifier)] @reference

(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression function: (import) arguments: (arguments . (string) @import))
(call_expression function: (identifier) @_require arguments: (arguments . (string) @import) (#eq? @_require "require"))
(decorator) @decorator
(comment) @comment
