(function_definition name: (_) @name) @definition.function
(method_declaration name: (_) @name) @definition.method
(class_declaration name: (_) @name) @definition.class
(trait_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum

(base_clause [(name) @base (qualified_name (name) @base)])
(class_interface_clause [(name) @base (qualified_name (name) @base)])
(function_call_expression function: (name) @call)
(member_call_expression name: (name) @call)
(scoped_call_expression name: (name) @call)
(object_creation_expression (name) @call)
(name) @reference
(namespace_use_declaration) @import
(require_expression [[(string) (encapsed_string)] @import (_ [(string) (encapsed_string)] @import)])
(require_once_expression [[(string) (encapsed_string)] @import (_ [(string) (encapsed_string)] @import)])
(include_expression [[(string) (encapsed_string)] @import (_ [(string) (encapsed_string)] @import)])
(include_once_expression [[(string) (encapsed_string)] @import (_ [(string) (encapsed_string)] @import)])
(attribute_list) @decorator
(comment) @comment
