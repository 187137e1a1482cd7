(function_definition name: (_) @name) @definition.function
(program (variable_assignment name: (variable_name) @name) @definition.variable)

(command_name (word) @call)
(variable_name) @reference
(command name: (command_name) @_source . argument: (_) @import (#match? @_source "^(source|[.])$"))
(comment) @comment
