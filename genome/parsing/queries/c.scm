(function_definition) @definition.function
(function_definition declarator: (function_declarator declarator: (identifier) @name))
(function_definition declarator: (_ (function_declarator declarator: (identifier) @name)))
(function_definition declarator: (_ (pointer_declarator (function_declarator declarator: (identifier) @name))))
(declaration
  declarator: [(function_declarator declarator: (identifier) @name)
               (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))]) @definition.function
(struct_specifier name: (type_identifier) @name body: (_)) @definition.class
(union_specifier name: (type_identifier) @name body: (_)) @definition.class
(enum_specifier name: (type_identifier) @name body: (_)) @definition.enum
(type_definition declarator: (type_identifier) @name) @definition.type
(preproc_function_def name: (_) @name) @definition.macro

(call_expression function: [(identifier) @call (field_expression field: (_) @call)])
[(identifier) (type_identifier) (field_identifier)] @reference
(preproc_include path: (_) @import)
(comment) @comment
