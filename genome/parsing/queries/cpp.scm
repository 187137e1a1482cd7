; On top of c.scm.
(class_specifier name: (type_identifier) @name body: (_)) @definition.class
(namespace_definition name: (_) @name) @definition.module
(alias_declaration name: (_) @name) @definition.type
(field_declaration declarator: (function_declarator declarator: (field_identifier))) @definition.method
(function_declarator
  declarator: [(field_identifier) @name
               (destructor_name) @name
               (operator_name) @name
               (qualified_identifier
                 scope: [(namespace_identifier) @owner (template_type name: (_) @owner)]
                 name: [(identifier) (destructor_name) (operator_name)] @name)
               (qualified_identifier name: (qualified_identifier scope: (_) @owner name: (_) @name))])

(base_class_clause [(type_identifier) @base (qualified_identifier name: (_) @base) (template_type name: (_) @base)])
(call_expression function: [(qualified_identifier name: (identifier) @call) (template_function name: (_) @call)])
(namespace_identifier) @reference
