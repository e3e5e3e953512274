# The supervisor for Linux. It keeps the promises of supervisor.sh, and writes the same spool, for a third of the CPU:
# one small process forks each supervisor, and that copies the output itself. So a command costs two forks and no
# program but its own. It uses no modules, since each would make every fork dearer.
#
#   perl supervisor.pl [SYSTEM_CALL NUMBER]...
#
#   server          reads orders on descriptor 3 (see fork-server.ts), and answers each when its supervisor has gone
#   `- supervisor   leads a new session, takes the claim, keeps the deadline and the cap, publishes the end
#      `- command   in a process group of its own
#
# The command's processes are those of that session or, if the supervisor is a subreaper, all of its descendants.

my %CALL = @ARGV;
$_ += 0 for values %CALL;

# These confine the process that calls them, which spares a guarded command one more program.
require(__FILE__ =~ s{[^/]*$}{guard/$_.pl}r) for 'namespace', 'landlock';
my %GUARDS = (namespace => \&namespace::enter, landlock => \&landlock::enter);

my ($USR1, $PIPE, $CHLD, $XFSZ) = (10, 13, 17, 25);
my ($O_WRONLY, $O_RDWR, $O_CREAT, $O_TRUNC, $O_APPEND, $O_CLOEXEC) = (1, 2, 0100, 01000, 02000, 02000000);
my ($ENOENT, $E2BIG, $WNOHANG, $FIONREAD, $SET_CHILD_SUBREAPER, $CLOCK_MONOTONIC) = (2, 7, 1, 0x541b, 36, 1);
my ($SCRIPT_FD, $REPORT_FD) = (198, 199);

# What one supervisor is told, and what it learns.
my ($spool, $boot, $cwd, $timeout_ms, $linger_ms, $cap_kib, $streams, $is_subreaper);
my ($state, @pipes, $group, $status, $is_stopped);

sub leave { syscall $CALL{exit_group}, $_[0] }

sub now {
  syscall $CALL{clock_gettime}, $CLOCK_MONOTONIC, my $time = "\0" x 16;
  my ($seconds, $nanoseconds) = unpack 'q2', $time;
  $seconds + $nanoseconds / 1e9;
}

sub signal_set { my $set = 0; $set |= 1 << ($_ - 1) for @_; pack 'Q', $set }
sub block_only { syscall($CALL{rt_sigprocmask}, 2, my $set = signal_set(@_), 0, 8) == 0 }

# Signals are read from a descriptor, so none can slip in between a check and a wait. Each process reads its own.
block_only($USR1, $PIPE, $CHLD, $XFSZ) or exit 1;
open my $signals, '<&=', syscall($CALL{signalfd4}, -1, my $heard = signal_set($USR1, $CHLD), 8, $O_CLOEXEC) or exit 1;

# The fields of /proc/PID/stat after the program's name, which may hold anything.
sub stat_of {
  sysopen my $file, "/proc/$_[0]/stat", 0 or return;
  sysread $file, my $stat, 1024 or return;
  split ' ', substr $stat, rindex($stat, ')') + 2;
}

# The pid and start time of the calling process, as identity.ts reads them.
sub identity { "$$ " . (stat_of('self'))[19] }

sub note { syswrite $state, "$_[0]\n" }
sub read_state { sysseek $state, 0, 0; sysread $state, my $text, 65536; "\n$text" }
sub noted { my $text = read_state(); index($text, "\n$_[0]\n") >= 0 || index($text, "\n$_[0] ") >= 0 }

# The live processes of a session, or all descendants of its leader, as `kill` takes them: by group, but for the leader's.
sub survey {
  my ($leader, $by_descent) = @_;
  opendir my $proc, '/proc' or return;
  my %stats = map { $_ => [stat_of($_)] } grep { $_ > 0 } readdir $proc;
  my %targets;
  for my $pid (keys %stats) {
    my ($run_state, $above, $its_group, $session, $threads) = @{ $stats{$pid} }[0 .. 3, 17];
    # The first thread of a process can be a zombie while the others go on.
    next if $pid == $leader || !$run_state || (($run_state eq 'Z' || $run_state eq 'X') && $threads <= 1);
    for (my $left = keys %stats; $by_descent && $above > 1 && $above != $leader && $left; $left--) {
      $above = $stats{$above} ? $stats{$above}[1] : 0;
    }
    next unless $session == $leader || ($by_descent && $above == $leader);
    $targets{ $its_group == $leader ? $pid : -$its_group } = 1;
  }
  keys %targets;
}

# Returns the end that the command writes to.
sub open_stream {
  my ($name) = @_;
  pipe my $reader, my $writer or leave(71);
  sysopen my $file, "$spool/$name", $O_WRONLY | $O_CREAT | $O_TRUNC;
  push @pipes, { name => $name, reader => $reader, file => $file, room => $cap_kib * 1024 };
  $writer;
}

# Copies one piece, and returns its size. Past the cap, or on a full disk, the command is still read from.
sub collect {
  my ($pipe) = @_;
  my $size = sysread $pipe->{reader}, my $bytes, 65536;
  @pipes = grep { $_ != $pipe } @pipes unless $size;
  return $size if !$size || $pipe->{loss};
  my ($kept, $written) = ($size < $pipe->{room} ? $size : $pipe->{room}, 0);
  while ($written < $kept) { $written += syswrite($pipe->{file}, $bytes, $kept - $written, $written) || last }
  $pipe->{room} -= $written;
  note(($pipe->{loss} = $written < $kept ? 'unwritten' : 'capped') . " $pipe->{name}") if $written < $size;
  $size;
}

# Succeeds if a child is left.
sub reap {
  my $pid;
  while (($pid = waitpid -1, $WNOHANG) > 0) { $status //= $? if $pid == $group }
  $pid == 0;
}

# Copies output and hears signals for some seconds, or until the condition holds.
sub attend {
  my ($seconds, $is_over) = @_;
  my $until = now() + $seconds;
  until ($is_over && $is_over->()) {
    my ($left, $ready) = ($until - now(), '');
    vec($ready, fileno $_, 1) = 1 for $signals, map { $_->{reader} } @pipes;
    if (select($ready, undef, undef, $left > 0 ? $left : 0) > 0) {
      collect($_) for grep { vec $ready, fileno $_->{reader}, 1 } @{ [@pipes] };
      if (vec $ready, fileno $signals, 1) {
        sysread $signals, my $records, 256;
        $is_stopped ||= grep { $_ == $USR1 } unpack '(L x124)*', $records;
        reap();
      }
    }
    return if $left <= 0;
  }
}

# Asks the command's processes to end, and after two seconds makes them.
sub terminate {
  my ($by_descent) = @_;
  my @targets = survey($$, $by_descent) or return;
  kill $_, @targets for 'TERM', 'CONT';
  for my $pause (0.01, 0.04, 0.05, 0.1, 0.2, 0.3, 0.3, 0.5, 0.5, 0, 0, 0) {
    kill 'KILL', @targets unless $pause;
    attend($pause || 0.05);
    @targets = survey($$, $by_descent) or return;
  }
}

# Returns once all that was written so far is in the files. Something that the command left running may hold a pipe
# open: a `tee` gets a moment to finish, and then the pipe says how much is in it.
sub drain {
  attend(0.06, sub { !@pipes });
  for my $pipe (@{ [@pipes] }) {
    ioctl $pipe->{reader}, $FIONREAD, my $count = pack 'i', 0;
    for (my $left = unpack 'i', $count; $left > 0; ) { $left -= collect($pipe) || last }
  }
}

my $polls = 0;

sub has_leftovers {
  return 1 if reap() || @pipes;
  # `kill` also counts zombies, which a container's pid 1 may never reap. Now and then, look closer.
  !$is_subreaper && kill(0, -$group) && (++$polls % 10 != 2 || survey($$, 0));
}

# Tells the command's seal, if it has one, that its last process has gone. See seals.ts.
sub close_seal {
  sysopen my $seal, "../seals/$spool.seal", $O_WRONLY | $O_APPEND or return;
  syswrite $seal, "\n";
}

sub refuse { syswrite STDERR, "The command did not start: $_[0].\n"; leave($_[1] // 126) }
sub place { syscall($CALL{dup3}, fileno $_[0], $_[1], 0) >= 0 or refuse("it could not be given its files ($!)") }

sub become_command {
  my ($stdout, $stderr, $guard, $variables, @argv) = @_;
  setpgrp;
  # A worker that finds the supervisor dead writes the end and then looks for the group. We do the reverse, so one
  # of us sees the other.
  note('group ' . identity()) && !noted('end') or leave(1);
  place($stdout, 1);
  place($stderr, 2);
  if (sysopen my $stdin, "$spool/stdin", 0) { place($stdin, 0) }
  if (sysopen my $script, "$spool/script", 0) {
    sysopen my $report, "$spool/report", $O_WRONLY | $O_CREAT | $O_APPEND;
    place($script, $SCRIPT_FD);
    place($report, $REPORT_FD);
  }
  chdir $cwd or refuse("its directory $cwd does not exist or cannot be entered");
  @argv = $GUARDS{$guard}->(@argv) if $guard;
  while (my ($name, $value) = splice @$variables, 0, 2) { $ENV{$name} = $value }
  block_only();
  exec { $argv[0] } @argv;
  refuse('its arguments or environment are longer than the system allows') if $! == $E2BIG;
  refuse("$argv[0]: $!", $! == $ENOENT ? 127 : 126);
}

sub run_command {
  return 'stopped' if noted('stop');
  my $stdout = open_stream('stdout');
  my $stderr = $streams eq 'separate' ? open_stream('stderr') : $stdout;
  $group = fork // leave(71);
  become_command($stdout, $stderr, @_) unless $group;
  setpgrp $group, $group;
  close $_ for $stdout, $stderr;
  my ($until, $is_over) = (now() + $timeout_ms / 1000, sub { $is_stopped || defined $status });
  until ($is_over->() || (my $left = $until - now()) <= 0) {
    attend($left < 2 ? $left : 2, $is_over);
    # Once the spool is deleted, as with the home, nobody could stop the command.
    $is_stopped ||= !defined $status && (stat $state)[3] == 0;
  }
  return 'exited ' . ($status & 127 ? 128 + ($status & 127) : $status >> 8) if defined $status && !$is_stopped;
  my $end = $is_stopped ? 'stopped' : 'timeout';
  terminate($is_subreaper);
  $end;
}

# What the command left running has until its own deadline, a stop, or the removal of the spool.
sub linger {
  my ($until) = @_;
  while (-e "$spool/state" && now() < $until && !noted('stop')) {
    attend(0.5);
    if (noted('dismiss') && !noted('dismissed')) {
      terminate(0); # Only our session, which a daemon has left.
      note('dismissed');
    }
    return unless has_leftovers();
  }
}

sub supervise {
  (my $folder, $spool, $boot, $cwd, $timeout_ms, $linger_ms, $cap_kib, $streams, $is_subreaper, my ($guard, @rest)) =
    split /\0/, $_[0], -1;
  my @variables = splice @rest, 0, shift @rest;
  my $began = now();
  syscall($CALL{setsid}) > 0 or leave(71);
  !$is_subreaper || syscall($CALL{prctl}, $SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0 or leave(71);
  # By a relative path, so that the end still reaches the spool if the home is moved.
  chdir $folder and sysopen $state, "$spool/state", $O_RDWR | $O_CREAT | $O_APPEND or leave(74);
  # Appends are atomic, so every contender adds its line and the first line wins.
  my $claim = "claim $boot " . identity();
  note($claim) or leave(74);
  return if index(read_state(), "\n$claim\n") != 0;

  my $end = run_command($guard, \@variables, @rest);
  drain();
  if ($group && has_leftovers()) {
    note("end $end");
    linger($began + $linger_ms / 1000) if index($end, 'exited') == 0;
    terminate($is_subreaper);
    drain();
    close_seal();
  } else {
    close_seal();
    note("end $end");
  }
}

# A supervisor that was killed keeps no deadline, so its command must not go on. A session's id is not reused while it
# has members.
sub end_session {
  for (1 .. 3) { kill 'KILL', survey($_[0], 0) or return }
}

open my $worker, '+<&=', 3 or exit 1;
my ($is_connected, %orders) = (1);

sub receive {
  my ($size, $bytes) = ($_[0], '');
  sysread $worker, $bytes, $size - length $bytes, length $bytes or return while length $bytes < $size;
  $bytes;
}

sub take_order {
  my ($id, $size) = unpack 'N2', receive(8) // return;
  my $order = receive($size) // return;
  my $pid = fork;
  if (!defined $pid) {
    syswrite $worker, "$id " . (71 << 8) . "\n";
  } elsif ($pid) {
    $orders{$pid} = $id;
  } else {
    close $worker;
    supervise($order);
    leave(0);
  }
  1;
}

%ENV = ();
syswrite $worker, "ready\n";
# The server outlives its worker for as long as one of its supervisors does.
while ($is_connected || %orders) {
  vec(my $ready = '', fileno $signals, 1) = 1;
  vec($ready, fileno $worker, 1) = $is_connected;
  select($ready, undef, undef, undef) > 0 or next;
  $is_connected = 0 if vec($ready, fileno $worker, 1) && !take_order();
  next unless vec $ready, fileno $signals, 1;
  sysread $signals, my $records, 256;
  while ((my $pid = waitpid -1, $WNOHANG) > 0) {
    my $how = $?;
    end_session($pid) if $how;
    syswrite $worker, delete($orders{$pid}) . " $how\n";
  }
}
