(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @definition.method
(class_heritage [(identifier) @base (member_expression property: (_) @base)])
