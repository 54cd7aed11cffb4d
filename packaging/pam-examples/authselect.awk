# Adds pam_keyrhythm to an authselect template: awk -f authselect.awk system-auth
#
# A "sufficient" password module would end the stack before ours, so each becomes a jump
# over the closing pam_deny. Every other line stays, so the profile keeps all its features.

function emit(line) { block[++lines] = line }

# A jump counts lines, so a line that depends on a feature gets a stand-in for when it is off.
function emit_stand_in(line, condition) {
	if (!match(line, /[{](in|ex)clude if [^}]*[}]/))
		return
	condition = substr(line, RSTART + 3, RLENGTH - 3)
	condition = (substr(line, RSTART + 1, 2) == "in" ? "{ex" : "{in") condition
	print_after[lines] = sprintf("%-11s %-44s pam_deny.so %s", kind, "[default=ignore]", condition)
}

function finish(i) {
	sub(/required +/, sprintf("%-44s ", "requisite"), block[lines])
	for (i = 1; i <= lines; i++) {
		if (i in jumps)
			sub(/sufficient +/, sprintf("%-44s ", "[success=" (lines - i) " default=ignore]"), block[i])
		print block[i]
		if (i in print_after)
			print print_after[i]
	}
	# A locked account must get no further: a prompt would confirm a guessed password.
	if (kind == "auth")
		printf "%-11s %-44s pam_faillock.so preauth silent {include if \"with-faillock\"}\n", kind, "requisite"
	printf "%-11s %-44s pam_permit.so\n", kind, "required"
	printf "%-11s %-44s pam_keyrhythm.so\n", kind, "requisite"
	finished[kind] = 1
	lines = 0
	split("", jumps)
	split("", print_after)
}

/pam_keyrhythm/ { failed = "it names pam_keyrhythm already"; exit }

{ checks_password = $1 ~ /^-?(auth|password)$/ && $2 == "sufficient" && $3 ~ /^pam_(unix|sss|winbind|systemd_home|krb5|ldap)[.]so$/ }

!lines && !checks_password { print; next }

!lines { kind = $1; sub(/^-/, "", kind) }

$1 != kind && $1 != "-" kind { failed = "line " NR " interrupts its " kind " lines"; exit }

{ emit($0); emit_stand_in($0) }

checks_password { jumps[lines] = 1 }

$2 == "required" && $3 == "pam_deny.so" && NF == 3 { finish() }

END {
	if (!failed && (lines || !finished["auth"] || !finished["password"]))
		failed = "its auth and password lines do not end in \"sufficient\" modules and pam_deny.so"
	if (failed) {
		print "keyrhythm: cannot adapt " FILENAME ": " failed > "/dev/stderr"
		print "hint: add the lines by hand, as pam_keyrhythm(8) shows, and run \"sudo keyrhythm doctor\"" > "/dev/stderr"
		exit 1
	}
}
