# shellcheck shell=sh disable=SC2034 # build.sh reads this file
# The directory variant: SSSD with an LDAP server on the guest's loopback, systemd-homed,
# a one-time-password module and Ansible. The PAM stack is as their packages leave it.

packages="$packages
	slapd ldap-utils sssd-ldap sssd-tools libpam-sss libnss-sss systemd-homed libnss-systemd
	libpam-google-authenticator ansible-core python3-apt"

customize() {
	echo 'dictcheck = 0' >>"$1/etc/security/pwquality.conf"

	rm -r "$1/etc/ldap/slapd.d" "$1"/var/lib/ldap/*
	cat >"$1/etc/ldap/slapd.conf" <<-'CONF'
		include /etc/ldap/schema/core.schema
		include /etc/ldap/schema/cosine.schema
		include /etc/ldap/schema/nis.schema
		modulepath /usr/lib/ldap
		moduleload back_mdb
		moduleload ppolicy
		database mdb
		directory /var/lib/ldap
		suffix dc=guest
		rootdn cn=admin,dc=guest
		rootpw admin
		access to attrs=userPassword by self write by * auth
		access to * by * read
		overlay ppolicy
		ppolicy_default cn=policy,dc=guest
	CONF
	ln -sf /dev/null "$1/etc/systemd/system/slapd.service"
	cat >"$1/etc/systemd/system/ldap.service" <<-'UNIT'
		[Unit]
		Before=sssd.service

		[Service]
		Type=forking
		ExecStart=/usr/sbin/slapd -f /etc/ldap/slapd.conf -h ldap://127.0.0.1
	UNIT
	ln -s ../ldap.service "$1/etc/systemd/system/multi-user.target.wants/"
	chroot "$1" slapadd -f /etc/ldap/slapd.conf <<-'LDIF'
		dn: dc=guest
		objectClass: domain

		dn: cn=policy,dc=guest
		objectClass: device
		objectClass: pwdPolicy
		pwdAttribute: userPassword
		pwdCheckQuality: 1
		pwdMinLength: 10
		pwdMustChange: TRUE
	LDIF

	cat >"$1/etc/sssd/sssd.conf" <<-'CONF'
		[sssd]
		domains = guest

		[domain/guest]
		id_provider = ldap
		ldap_uri = ldap://127.0.0.1
		ldap_search_base = dc=guest
		ldap_id_use_start_tls = false
		ldap_auth_disable_tls_never_use_in_production = true
	CONF
	chmod 600 "$1/etc/sssd/sssd.conf"
}
