(class_declaration name: (_) @name) @definition.class
(object_declaration name: (_) @name) @definition.class
(function_declaration name: (_) @name) @definition.function
(type_alias type: (identifier) @name) @definition.type
(source_file (property_declaration (variable_declaration (identifier) @name)) @definition.variable)

(delegation_specifier [(user_type (identifier) @base) (constructor_invocation (user_type (identifier) @base))])
(call_expression . [(identifier) @call (navigation_expression (identifier) @call .)])
(identifier) @reference
(import (qualified_identifier) @import)
(annotation) @decorator
[(line_comment) (block_comment)] @comment
