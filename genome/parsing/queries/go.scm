(function_declaration name: (_) @name) @definition.function
(method_declaration name: (_) @name) @definition.method
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [(type_identifier) @owner
             (generic_type type: (_) @owner)
             (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])])))
(type_spec name: (_) @name type: (struct_type)) @definition.class
(type_spec name: (_) @name type: (interface_type)) @definition.interface
(type_spec name: (_) @name) @definition.type
(type_alias name: (_) @name) @definition.type
(source_file (const_declaration (const_spec name: (_) @name) @definition.variable))
(source_file (var_declaration (var_spec name: (_) @name) @definition.variable))
(source_file (var_declaration (var_spec_list (var_spec name: (_) @name) @definition.variable)))

(field_declaration !name type: [(type_identifier) @base (qualified_type name: (_) @base)])
(call_expression function: [(identifier) @call (selector_expression field: (_) @call)])
[(identifier) (type_identifier) (field_identifier)] @reference
(import_spec path: (_) @import)
(comment) @comment
