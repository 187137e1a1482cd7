(class_declaration name: (type_identifier) @name) @definition.class
(class_declaration name: (user_type (type_identifier) @name)) @definition.impl
(protocol_declaration name: (_) @name) @definition.interface
(typealias_declaration name: (type_identifier) @name) @definition.type
(function_declaration name: (simple_identifier) @name) @definition.function
(protocol_function_declaration name: (simple_identifier) @name) @definition.method
(init_declaration "init" @name) @definition.method

(inheritance_specifier (user_type (type_identifier) @base))
(call_expression . [(simple_identifier) @call (navigation_expression suffix: (navigation_suffix (simple_identifier) @call))])
[(simple_identifier) (type_identifier)] @reference
(import_declaration (identifier) @import)
(attribute) @decorator
[(comment) (multiline_comment)] @comment
