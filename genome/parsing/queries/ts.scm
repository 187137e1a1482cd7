(abstract_class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(type_alias_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.enum
(internal_module name: (_) @name) @definition.module
(ambient_declaration (function_signature name: (_) @name) @definition.function)
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @definition.method

(extends_clause value: [(identifier) @base (member_expression property: (_) @base)])
(implements_clause [(type_identifier) @base (generic_type name: (_) @base)])
(extends_type_clause [(type_identifier) @base (generic_type name: (_) @base)])
(type_identifier) @reference
(import_require_clause source: (string) @import)
