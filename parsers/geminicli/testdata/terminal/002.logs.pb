
¼
¼

	host.name
app

	host.arch
amd64

process.pidÄ½
*
process.executable.name
/usr/bin/node
*
process.executable.path
/usr/bin/node
Ù
process.command_argsÀ*½

/usr/bin/node

--max-old-space-size=12051
7
5/app/node_modules/@google/gemini-cli/bundle/gemini.js
	
--model

gemini-2.5-pro

--session-id
&
$2d4b1496-6893-4c6c-aac0-ef828657ab00
$
process.runtime.version	
20.20.2
 
process.runtime.name
nodejs
(
process.runtime.description	
Node.js
J
process.command7
5/app/node_modules/@google/gemini-cli/bundle/gemini.js

process.owner
app

service.name

gemini-cli

service.version

v20.20.2
4

session.id&
$2d4b1496-6893-4c6c-aac0-ef828657ab00ú


gemini-clié	@-îZ5ÿö*#
!Startup stats: 9 phases recorded.24

session.id&
$2d4b1496-6893-4c6c-aac0-ef828657ab0029
installation.id&
$a71c832a-a011-4ee4-b659-3ee7c90944362
interactive2
	auth_type
gemini-api-key2(

event.name
gemini_cli.startup_stats2-
event.timestamp
2027-01-02T16:01:45.804Z2ë
phasesà
Ý[{"name":"cli_startup","duration_ms":2275,"cpu_usage_user_usec":171502,"cpu_usage_system_usec":22006,"start_time_usec":1798905700354811,"end_time_usec":1798905702629634},{"name":"load_settings","duration_ms":46,"cpu_usage_user_usec":10142,"cpu_usage_system_usec":285,"start_time_usec":1798905700361769,"end_time_usec":1798905700407903},{"name":"cleanup_ops","duration_ms":265,"cpu_usage_user_usec":32728,"cpu_usage_system_usec":2778,"start_time_usec":1798905700408116,"end_time_usec":1798905700673557},{"name":"parse_arguments","duration_ms":84,"cpu_usage_user_usec":18784,"cpu_usage_system_usec":0,"start_time_usec":1798905700415623,"end_time_usec":1798905700499432},{"name":"load_cli_config","duration_ms":180,"cpu_usage_user_usec":32069,"cpu_usage_system_usec":1115,"start_time_usec":1798905701373959,"end_time_usec":1798905701553654},{"name":"setup_terminal","duration_ms":1003,"cpu_usage_user_usec":1976,"cpu_usage_system_usec":304,"start_time_usec":1798905701603630,"end_time_usec":1798905702606741},{"name":"initialize_app","duration_ms":6,"cpu_usage_user_usec":2108,"cpu_usage_system_usec":324,"start_time_usec":1798905702606797,"end_time_usec":1798905702613162},{"name":"authenticate","duration_ms":0,"cpu_usage_user_usec":369,"cpu_usage_system_usec":57,"start_time_usec":1798905702606880,"end_time_usec":1798905702607254},{"name":"discover_tools","duration_ms":191,"cpu_usage_user_usec":26586,"cpu_usage_system_usec":3122,"start_time_usec":1798905704459009,"end_time_usec":1798905704649665}]2
os_platform
linux2

os_release
7.3.0-fc-v7932
	is_dockerY@-îZ5ÿö