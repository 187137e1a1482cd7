(class_definition name: (_) @name) @definition.class
(object_definition name: (_) @name) @definition.class
(trait_definition name: (_) @name) @definition.interface
(enum_definition name: (_) @name) @definition.enum
(type_definition name: (_) @name) @definition.type
(function_definition name: (_) @name) @definition.function
(function_declaration name: (_) @name) @definition.function

(extends_clause [(type_identifier) @base (generic_type type: (type_identifier) @base)])
(call_expression function: [(identifier) @call (field_expression field: (_) @call)])
[(identifier) (type_identifier)] @reference
(import_declaration) @import
(annotation) @decorator
[(comment) (block_comment)] @comment
