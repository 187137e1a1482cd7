(class_declaration name: (_) @name) @definition.class
(struct_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(delegate_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(local_function_statement name: (_) @name) @definition.function

(base_list [(identifier) @base (generic_name (identifier) @base) (qualified_name name: (identifier) @base)])
(invocation_expression
  function: [(identifier) @call
             (generic_name (identifier) @call)
             (member_access_expression name: [(identifier) @call (generic_name (identifier) @call)])])
(object_creation_expression type: (identifier) @call)
(identifier) @reference
(using_directive) @import
(attribute_list) @decorator
[(comment) (documentation_comment)] @comment
