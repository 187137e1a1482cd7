(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(struct_item name: (_) @name) @definition.class
(union_item name: (_) @name) @definition.class
(enum_item name: (_) @name) @definition.enum
(trait_item name: (_) @name) @definition.interface
(type_item name: (_) @name) @definition.type
(mod_item name: (_) @name body: (_)) @definition.module
(macro_definition name: (_) @name) @definition.macro
(impl_item
  type: [(type_identifier) @name (generic_type type: (_) @name) (scoped_type_identifier name: (_) @name)]) @definition.impl
(source_file [(const_item name: (_) @name) (static_item name: (_) @name)] @definition.variable)

(impl_item trait: [(type_identifier) @base (generic_type type: (_) @base) (scoped_type_identifier name: (_) @base)])
(call_expression function: [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)])
(macro_invocation macro: (identifier) @call)
[(identifier) (type_identifier) (field_identifier)] @reference
(use_declaration argument: (_) @import)
(mod_item name: (_) @import !body)
(scoped_identifier path: (crate)) @import
(attribute_item) @decorator
[(line_comment) (block_comment)] @comment
